"""How services begin and shape their tokens.

The prefixes are those that the rules of gitleaks and TruffleHog record. Lengths are left loose, since services change
them and people paste tokens in part. A service whose tokens have no prefix is covered by the name beside the token.
"""

# Nothing else begins like these.
_UNMISTAKABLE = """
    ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- glptt- glrt- gldt- glcbt- glffct- glft- glimt- glagent- gloas- glsoat-
    GR1348941 ATATT3 ATCTT3 BBDC- CCIPAT_ bkua_ dckr_pat_ dckr_oat_ pypi-AgE CLOJARS_ AKCp cmVmdGtu
    xoxa- xoxb- xoxc- xoxd- xoxe- xoxe. xoxo- xoxp- xoxr- xoxs- xapp- xkeysib- xsmtpsib-
    sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_ rk_prod_ whsec_ sq0atp- sq0csp- FLWSECK shpat_ shpca_ shppa_ shpss_
    AIza GOCSPX- ya29. dop_v1_ doo_v1_ dor_v1_ HRKU- pscale_tkn_ pscale_pw_ pscale_oauth_ tskey- sha256~
    sk-ant- sk-proj- sk-or- sk-svcacct- sk-admin- sk-service- bedrock-api-key- nvapi-
    AGE-SECRET-KEY- hvs. hvb. hvr. ops_eyJ dp.pt. dp.st. dp.ct. dp.sa. dp.scim. dp.audit.
    sntryu_ sntrys_ glsa_ eyJrIjoi dt0c01. NRAA- NRAK- NRII- NRIQ- NRBR- PMAK- CFPAT- lin_api_ fio-u- s-s4t2 figd_ figp_
    sm_aat_ sm_pat_ sm_sat_ duffel_live_ duffel_test_
"""
UNMISTAKABLE_PREFIXES = tuple(_UNMISTAKABLE.split())

# Names in code begin like these too, so what follows must look generated.
_AMBIGUOUS = """
    npm_ oy2 rubygems_ sgp_ sqp_ squ_ sqa_ sqco_ pul- ico- pnu_ rdme_ API- ATBB
    hf_ api_org_ gsk_ r8_ pplx- xai- pcsk_ lsv2_ sk- sk_ sk. pk_ pk. ak_ key- key_ api- api_ sdk- secret_ secret- token-
    sbp_ sb_secret_ dapi cfut_ cfat_ cfk_ v1.0- fo1_ fm1a_ fm1r_ fm2_ tk-us- nfp_ glc_ phx_ ddp_ ddw_ LTAI ABSK AQVN
    ntn_ pat- pat. sat. p8e- aio_ tfp_ re_ slk_ rootly_ shltm_ ramp_sec_ rh-api- apify_api_ bb_pr_ bb_ma_ sub-c- sec-c-
    live_ test_ shippo_ flb_live_ EZAK EZTK EAAA EAAC EAAM BBFF- NF- VF. SG. sl. dnkey- 1//0 access-sandbox-
    access-production- access-development- s. sc_ ext_ scauth_ authress_
"""
AMBIGUOUS_PREFIXES = tuple(_AMBIGUOUS.split())

# Tokens that are known by more than their beginning.
SHAPES = {
    "AWS": r"(?:AKIA|ASIA|ABIA|ACCA|A3T[A-Z\d])[A-Z\d]{16}\b",
    "JSON web token": r"eyJ[\w=-]{8,}+\.[\w=-]{2,}+(?:\.[\w-]*+)++",
    "1Password": r"A3(?:-[A-Z\d]{5,11}+){5,6}",
    "Airtable": r"pat[A-Za-z\d]{14}\.[\da-f]{32,}+",
    "Microsoft Entra": r"[\w~.]{3}\dQ~[\w~.-]{30,}+",
    "Discord": r"[MNO][\w-]{23,27}+\.[\w-]{6}\.[\w-]{27,}+",
    "Facebook": r"\d{15,16}\|[\w-]{27,}+",
    "Mailchimp": r"[\da-f]{32,40}+-us\d{1,2}\b",
    "Mailgun": r"[\da-f]{32}-[\da-f]{8}-[\da-f]{8}\b",
    "SendGrid": r"SG\.[\w-]{16,}+\.[\w-]{16,}+",
    "Telegram": r"(?:bot)?\d{6,16}:A[\w-]{30,}+",
    "Terraform": r"[A-Za-z\d]{14}\.atlasv1\.[\w=-]{20,}+",
    "Twilio": r"SK[\da-fA-F]{32}\b",
    "A password's hash": r"\$(?:2[abxy]|argon2id?|apr1|[156y])\$[\w./$=,+]{20,}+",
}
