"""Each rule of the cause finder, and each threshold from both sides. sketches.py explains the notation."""

import math

from pytest import approx

from gitevolve.learn.causes import WEIGHTS, compute_odds
from sketches import History

IN_FETCH = "@@def~get():"


def votes(history, fix, feature):
    """Returns the votes of each commit that has some. A feature is their square root."""
    return approx({number: found[feature] ** 2 for number, found in history.evidence(fix).items() if found[feature]})


def values(evidence, feature):
    return approx({number: float(found[feature]) for number, found in evidence.items() if found[feature]})


def test_the_authors_of_removed_lines_share_one_vote():
    assert votes(History("+a*3", "+b"), "-a*3 -b +c", "wrote_removed") == {0: 0.75, 1: 0.25}


def test_a_short_line_has_a_quarter_of_a_vote():
    assert votes(History("+s;"), "-s; +c", "wrote_removed") == {0: 0.25}


def test_the_authors_of_lines_around_share_one_vote_by_their_distance():
    assert votes(History("+o", "+p", "+q"), "o p +c q", "wrote_nearby") == {0: 0.2, 1: 0.4, 2: 0.4}


def test_a_line_that_the_fix_keeps_is_nearby_and_not_removed():
    history = History("+k", "+p", "+a")
    assert votes(history, "p -k -a +k +c", "wrote_nearby") == {0: 0.5, 1: 0.5}
    assert votes(history, "p -k -a +k +c", "wrote_removed") == {2: 1}


def test_the_last_four_commits_that_added_a_line_share_its_vote():
    history = History(*["+a"] * 5)
    assert votes(history, "-a +c", "wrote_removed") == {4: 0.25}
    assert votes(history, "-a +c", "wrote_earlier") == {1: 0.25, 2: 0.25, 3: 0.25}


def test_the_last_commit_that_took_out_a_line_gets_a_vote_when_it_is_put_back():
    history = History("-a", "-a", "-s;", "-k")
    assert votes(history, "-k +k +a +c +s;", "took_out") == {1: 0.5}


def test_the_last_five_commits_in_a_function_get_falling_votes():
    history = History(*(f"{IN_FETCH} +a.{number}" for number in range(6)))
    expected = {6 - rank: rank**-0.5 for rank in range(1, 6)}
    assert votes(history, f"{IN_FETCH} +c", "same_symbol") == expected


def test_a_function_counts_only_in_its_own_file():
    history = History(f"{IN_FETCH} +a", f"lib.py: {IN_FETCH} +b")
    assert votes(history, f"{IN_FETCH} +c | lib.py: @@def~put(): +d", "same_symbol") == {0: 2**-0.5}


def test_the_last_twelve_commits_in_a_file_get_falling_votes():
    history = History(*(f"+a.{number}" for number in range(1, 14)))
    fix = "-a*7 +c | -a.8 -a.9 -a.10 -a.11 -a.12 -a.13 +d"
    assert votes(history, fix, "same_file") == {13 - rank: 1 / rank for rank in range(1, 13)}


def test_each_edit_and_file_counts_for_less_among_many():
    history, fix = History("+a"), "-a +c | +d | +e | lib.py: +f"
    assert votes(history, fix, "wrote_removed") == {0: 0.5}
    assert votes(history, fix, "same_file") == {0: 0.5}


def test_sharing_a_file_alone_is_no_evidence():
    assert History("+a").evidence("-b +c") == {}


def test_lines_count_only_in_their_own_file_under_any_name():
    history = History("+a", "lib.py: +b")
    assert set(history.evidence("app.py>new.py: -a -b +c")) == {0}
    assert set(history.evidence("-a -b +c | lib.py: -a +d")) == {0}


def test_a_fix_is_no_candidate_for_itself():
    history = History("+a")
    fix = history.commit(f"{IN_FETCH} -a +c", "fix", message="Fix it")
    assert set(history.evidence(fix)) == {0}


def test_only_the_first_24_edits_6_files_and_12_lines_of_a_fix_are_traced():
    history = History("+a", "-b")
    assert history.evidence("+z | " * 23 + "-a")
    assert not history.evidence("+z | " * 24 + "-a")
    assert history.evidence("".join(f"f{n}.py: +z | " for n in range(5)) + "-a")
    assert not history.evidence("".join(f"f{n}.py: +z | " for n in range(6)) + "-a")
    assert votes(history, "-z*11 -a -y*5", "wrote_removed") == {0: 1 / 12}
    assert votes(history, "+z*11 +b +y*5", "took_out") == {1: 1 / 12}
    assert not history.evidence("-z*12 -a +y*12 +b")


def test_the_24_candidates_with_most_votes_are_kept():
    lines = [f"a.{number}" for number in range(25)]
    history = History(*(f"+{line}" for line in lines))
    history.commit("+z")
    fix = " | ".join(f"-{line}" for line in lines[:-2]) + " | -a.23 -a.24"
    assert set(history.evidence(fix)) == set(range(25)) - {23}


def test_a_shared_file_counts_for_a_fifth_in_choosing_the_candidates():
    def keeps_newest(lines_of_edit):
        """The 24 others each have a vote of 1/lines_of_edit/sqrt(24); the newest has the file's, and a name."""
        history = History(*(f"+a.{number}" for number in range(24)), "+socket.z")
        fix = " | ".join(f"-a.{number} -y*{lines_of_edit - 1} +socket.c" for number in range(24))
        return 24 in history.evidence(fix.replace(" -y*0", ""))

    assert keeps_newest(2)
    assert not keeps_newest(1)


def test_each_sort_of_name_has_its_own_feature():
    history = History("+brought.x", "+dropped.x", "+titled.x", "+fetch.x", "+told.x")
    evidence = history.evidence("@@def~fetch(): -dropped.y +dropped.z +brought.z", "Fix titled\n\nAs told.")
    alone = math.log(2)
    assert values(evidence, "names_changed") == {0: alone}
    assert values(evidence, "names_removed") == {1: alone}
    assert values(evidence, "names_in_subject") == {2: alone}
    assert values(evidence, "names_of_symbols") == {3: alone}
    assert values(evidence, "names_in_message") == {2: alone, 4: alone}


def test_a_name_is_worth_less_the_more_candidates_have_it():
    evidence = History("+socket.x", "+socket.y").evidence("+socket.z")
    assert values(evidence, "names_changed") == {0: math.log(1.5), 1: math.log(1.5)}


def test_only_the_authors_own_words_name_a_cause():
    assert not History("+socket.x").evidence("+z", "Fix it\n\n> The socket is new.")


def test_only_the_start_of_a_long_message_is_read():
    history = History("+socket.x")
    assert history.evidence("+z", "Fix it\n\n".ljust(1494, ".") + "socket")
    assert not history.evidence("+z", "Fix it\n\n".ljust(1495, ".") + "socket")


def test_a_candidate_is_described_by_its_age_and_size():
    history = History("+a*3")
    history.commit("+p", days_later=90)
    evidence = history.evidence("p -a*3")
    assert values(evidence, "newest") == {0: 0.5, 1: 1}
    assert values(evidence, "age") == {0: math.log(2)}
    assert values(evidence, "size") == {0: math.log(4), 1: math.log(2)}
    assert values(evidence, "any_removed") == {0: 1}


def test_a_candidate_is_described_by_its_kind():
    history = History()
    for number, kind in enumerate(("fix", "feat", "perf", "refactor", "style", "chore", "test"), 1):
        history.commit(f"+a.{number}", kind)
    evidence = history.evidence("-a*7")
    assert values(evidence, "is_fix") == {0: 1}
    assert values(evidence, "is_feature") == {1: 1, 2: 1}
    assert values(evidence, "is_tidying") == {3: 1, 4: 1, 5: 1}


def test_every_feature_raises_the_odds_but_age_size_and_a_shared_file():
    (features,) = History("+a").evidence("-a").values()
    assert set(features) == set(WEIGHTS)
    nothing = dict.fromkeys(features, 0)
    odds = {name: compute_odds(nothing | {name: 1}) for name in features}
    assert {name for name in odds if odds[name] < 1} == {"age", "size", "same_file"}
    assert 1 not in odds.values()


def test_the_three_likeliest_are_named_in_order():
    assert History("+a", "+b", "+c", "+d*9").suspects("-a -b -c -d*9").causes == [3, 2, 1]


def test_a_commit_outside_the_fixs_history_is_neither_suspect_nor_rival():
    history = History("+q")
    history.commit("+a", on_branch=False)
    found = history.suspects("o*3 -a r*2 q")
    assert (found.causes, found.is_likely) == ([0], True)


def test_a_first_commit_has_no_suspects():
    history = History()
    history.commit("+a", on_branch=False)
    assert history.suspects("-a") == ([], False, None)


def test_a_cause_is_likely_with_over_a_third_of_the_odds():
    def is_likely(authors):
        return History(*(f"+a.{number + 1}" for number in range(authors))).suspects(f"-a*{authors}").is_likely

    assert is_likely(3)
    assert not is_likely(4)


def test_a_likely_cause_must_have_touched_the_place():
    assert History("+a").suspects("-a").is_likely
    assert History("+p").suspects("p +c").is_likely
    assert History("-a").suspects("+a").is_likely
    assert History(f"{IN_FETCH} +a").suspects(f"{IN_FETCH} +c").is_likely
    assert History("+socket.x").suspects("+socket.y") == ([0], False, None)


def fixed_before(earlier, fix, **options):
    return History(earlier, kind="fix").suspects(fix, **options).fixed_before == 0


def test_only_a_significant_fix_recurs_and_only_after_a_fix():
    assert fixed_before("+a", "-a +c")
    assert not fixed_before("+a", "-a +c", kind="test")
    assert not fixed_before("+a", "-a +c", significant=False)
    assert History("+a").suspects("-a +c").fixed_before is None


def test_a_fault_recurs_within_180_days():
    assert fixed_before("+a", "-a +c", days_later=180)
    assert not fixed_before("+a", "-a +c", days_later=181)


def test_the_earlier_fix_must_have_written_enough_of_the_removed_lines():
    assert fixed_before("+a", "-a -z*10 +c")
    assert not fixed_before("+a", "-a -z*11 +c")


def test_or_enough_of_the_lines_around_in_the_same_function():
    assert fixed_before("+p", "p u v +c r*3")
    assert not fixed_before("+s;", "s; u +c r*3")
    assert fixed_before(f"{IN_FETCH} +p", f"{IN_FETCH} p +c")
    assert not fixed_before("+p", f"{IN_FETCH} p +c")


def test_the_latest_earlier_fix_is_named_and_only_two_are_asked_about():
    history, fix = History("+a", "+b", kind="fix"), "-a -b -d -e +c"
    assert history.suspects(fix).fixed_before == 1
    history.commit("+d", "fix", on_branch=False)
    assert history.suspects(fix).fixed_before == 1
    history.commit("+e", "fix", on_branch=False)
    assert history.suspects(fix).fixed_before is None


def test_taking_back_three_quarters_of_a_fix_is_no_second_go():
    assert not fixed_before("+a*4", "-a*3")
    assert fixed_before("+a*7", "-a*5")
    assert fixed_before("+a*7", "-a*5 -z*2")


def test_taking_back_a_fix_may_restore_and_keep_lines_and_add_others_elsewhere():
    assert not fixed_before("-b +a", "-a +b")
    assert not fixed_before("+a", "-a -k +k")
    assert not fixed_before("+a", "-a | +c")
    assert fixed_before("+a*4", "-a*3 +a.4")


def test_only_the_earlier_fixs_own_lines_count_as_taken_back():
    history = History("+z*3 -b")
    history.commit("+a*4 -y*3", "fix")
    assert history.suspects("-a.1 -z*3").fixed_before == 1
    assert history.suspects("-a.1 -y*3").fixed_before == 1
    assert history.suspects("-a*4 +b").fixed_before == 1


def test_only_the_first_24_edits_can_take_a_fix_back():
    assert not fixed_before("+a*2", "-a.1 | " + "+z | " * 22 + "-a.2")
    assert fixed_before("+a*2", "-a.1 | " + "+z | " * 23 + "-a.2")
