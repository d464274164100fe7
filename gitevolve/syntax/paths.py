"""What a file is for, judged by its path: by the user's patterns, by `.gitattributes`, then by common names."""

from functools import lru_cache

from gitevolve.core.config import Config
from gitevolve.core.patterns import matches
from gitevolve.core.settings import PATH_CLASSES
from gitevolve.core.text import word_set
from gitevolve.git.attributes import RepoConfig
from gitevolve.syntax.languages import suffix

USER_KEYS = tuple((name, f"paths.{name}") for name in PATH_CLASSES)

LOCK_NAMES = word_set("""
    package-lock.json npm-shrinkwrap.json pnpm-lock.yaml shrinkwrap.yaml go.sum go.work.sum package.resolved
    packages.lock.json .terraform.lock.hcl pylock.toml conda-lock.yml cartfile.resolved
""")
LOCK_ENDINGS = (".lock", ".lockb", ".lockfile")
GENERATED_FOLDERS = word_set("node_modules __generated__ generated __pycache__")
GENERATED_ENDINGS = (
    *(".min.js", ".min.css", ".js.map", ".css.map", ".pb.go", ".pb.gw.go", ".pb.cc", ".pb.h", "_pb2.py", "_pb2.pyi"),
    *(
        "_pb2_grpc.py",
        "_pb.js",
        ".g.dart",
        ".freezed.dart",
        ".g.cs",
        ".designer.cs",
        "_generated.go",
        ".gen.go",
        ".pyc",
    ),
)
CI_FOLDERS = word_set(
    ".github .circleci .ci ci .buildkite .gitlab .kokoro .azure-pipelines .woodpecker .travis .forgejo"
)
CI_NAMES = word_set("""
    .gitlab-ci.yml .travis.yml jenkinsfile azure-pipelines.yml appveyor.yml .appveyor.yml appveyor.sh .cirrus.yml
    .drone.yml bitbucket-pipelines.yml cloudbuild.yaml codecov.yml .codecov.yml renovate.json renovate.json5
    .pre-commit-config.yaml .readthedocs.yaml .readthedocs.yml .woodpecker.yml netlify.toml
""")
FIXTURE_FOLDERS = word_set("testdata test-data test_data fixture fixtures __fixtures__ __snapshots__ snapshots golden")
TEST_FOLDERS = (FIXTURE_FOLDERS - {"snapshots"}) | word_set("""
    test tests testing __tests__ __test__ spec __mocks__ e2e testsuite unittests cypress bench benches benchmark
    benchmarks __benchmarks__ fuzz
""")
TEST_FOLDER_ENDINGS = ("-test", "-tests", "_test", "_tests", ".tests", ".test", "-e2e")
TEST_ENDINGS = ("_test", "_tests", "_spec", "_unittest", ".test", ".spec", "-test", ".test-d", ".bench", ".cy", ".e2e")
TEST_SUFFIXES = word_set("snap golden bats feature")
CLASS_PER_FILE_SUFFIXES = word_set("java kt scala cs php swift groovy")
BUILD_NAMES = word_set("""
    makefile gnumakefile cmakelists.txt configure configure.ac meson.build meson_options.txt build.bazel justfile
    rakefile gemfile podfile pipfile package.json pnpm-workspace.yaml lerna.json turbo.json nx.json deno.json
    pyproject.toml setup.py setup.cfg manifest.in tox.ini noxfile.py environment.yml cargo.toml build.rs go.mod go.work
    pom.xml build.xml gradle.properties gradlew gradlew.bat gradle-wrapper.properties libs.versions.toml composer.json
    mix.exs pubspec.yaml package.swift build.zig flake.nix default.nix shell.nix taskfile.yml taskfile.yaml vcpkg.json
    conanfile.txt conanfile.py runtime.txt containerfile compose.yaml compose.yml rust-toolchain.toml .nvmrc .npmrc
    .gitignore .gitattributes .gitmodules .dockerignore .editorconfig .python-version .tool-versions
""")
BUILD_STARTS = (
    *("dockerfile.", "makefile.", "docker-compose.", "tsconfig.", ".goreleaser.", ".golangci.", ".eslint", ".prettier"),
    *("rollup.", "webpack.", "babel.config.", "eslint.config.", "vite.config.", "tsup.config.", "gulpfile."),
)
BUILD_SUFFIXES = word_set(
    "spec cmake mk am m4 gradle bazel bzl gemspec podspec csproj vcxproj sln props sbt cabal dockerfile"
)
DOCS_FOLDERS = word_set("docs doc documentation man manpages javadoc changelog.d newsfragments .changeset")
SITE_FOLDERS = word_set("website www changelog changelogs")
FRAGMENT_FOLDERS = word_set("changelog changes news newsfragments changelog.d")
FRAGMENT_SUFFIXES = word_set("bugfix feature trivial removal doc misc vendor")
SITE_DATA_SUFFIXES = word_set("yml yaml png jpg jpeg gif svg webp")
# A documentation site has a program of its own, which can break like any other.
SITE_PROGRAM_FOLDERS = word_set("src theme templates components scripts")
SITE_PROGRAM_SUFFIXES = word_set("js mjs jsx ts tsx vue svelte css scss py sh")
DOCS_SUFFIXES = word_set("md markdown mdx rst adoc asciidoc rdoc pod texi org qmd 1 3 5 7 8")
DOCS_STEMS = word_set("""
    readme changelog changes history news license licence copying copyright notice authors contributors contributing
    thanks todo notes release-notes release_notes maintainers credits faq install citation
    .mailmap .all-contributorsrc
""")
DOCS_ASSET_SUFFIXES = word_set("txt png jpg jpeg gif svg webp pdf html css")
# Prose here is the program's input.
PAYLOAD_FOLDERS = word_set("templates prompts")


def path_class(path: str, config: Config) -> str:
    """Return one of PATH_CLASSES. The user's patterns win, in that order."""
    for name, key in USER_KEYS:
        patterns = config.patterns(key)
        if patterns and matches(patterns, path):
            return name
    return _class_by_attributes(path, config)


def is_fixture(path: str) -> bool:
    """Tell whether tests read the file as data, so that even its comments count."""
    return not FIXTURE_FOLDERS.isdisjoint(path.lower().split("/")[:-1])


@lru_cache(maxsize=8192)
def _class_by_attributes(path: str, config: Config) -> str:
    """Return the built-in class, as corrected by the attributes that GitHub's Linguist reads."""
    built_in = _built_in_class(path)
    # Projects mark their lockfiles as generated to fold them in reviews.
    if not isinstance(config, RepoConfig) or built_in == "lock":
        return built_in
    values = config.linguist.find_values(path)
    generated = values.get("linguist-generated")
    vendored = values.get("linguist-vendored")
    documentation = values.get("linguist-documentation")
    if generated or vendored:
        return "generated"
    if documentation:
        return "docs"
    if built_in == "generated" and False in (generated, vendored):
        return "code"
    # Unsetting it makes Linguist count Markdown in its statistics, which leaves Markdown prose.
    if built_in == "docs" and documentation is False and suffix(path) not in DOCS_SUFFIXES:
        return "code"
    return built_in


@lru_cache(maxsize=8192)
def _built_in_class(path: str) -> str:
    *folders, name = path.lower().split("/")
    extension = suffix(name)
    stem = name.removesuffix(f".{extension}")
    if _in_tests(folders) and stem != "readme":
        return "test"
    if name in LOCK_NAMES or name.endswith(LOCK_ENDINGS):
        return "lock"
    if _is_generated(folders, name):
        return "generated"
    if extension in DOCS_SUFFIXES and ".so." not in name:
        is_payload = not PAYLOAD_FOLDERS.isdisjoint(folders) and stem != "readme" and not _in_docs(folders, extension)
        return "code" if is_payload else "docs"
    if name in CI_NAMES or (folders and folders[0] in CI_FOLDERS):
        return "ci"
    if _is_build(folders, name, extension):
        return "build"
    if _in_docs(folders, extension) or _is_docs_name(path, stem, extension):
        return "docs"
    return "test" if _is_test_name(path, stem, extension) else "code"


def _in_tests(folders: list[str]) -> bool:
    if folders and folders[0] in DOCS_FOLDERS:
        return False
    return any(folder in TEST_FOLDERS or folder.endswith(TEST_FOLDER_ENDINGS) for folder in folders)


def _is_docs_name(path: str, stem: str, extension: str) -> bool:
    # INSTALL is prose, and bin/install a program.
    starts_in_lower_case = path.rpartition("/")[2][:1].islower()
    is_plain_text = extension in ("txt", "cff") or (not extension and not starts_in_lower_case)
    if stem in DOCS_STEMS and is_plain_text:
        return True
    return (stem, extension) in (("mkdocs", "yml"), ("mkdocs", "yaml"), ("readme", ""))


def _is_test_name(path: str, stem: str, extension: str) -> bool:
    if extension in CLASS_PER_FILE_SUFFIXES:
        return path.rpartition(".")[0].endswith(("Test", "Tests", "Spec"))
    named = stem.startswith(("test_", "test-")) or stem.endswith(TEST_ENDINGS) or stem in ("test", "tests", "conftest")
    return named or extension in TEST_SUFFIXES


def _is_generated(folders: list[str], name: str) -> bool:
    named = name.endswith(GENERATED_ENDINGS) or ".generated." in name or name.startswith("zz_generated")
    return named or folders[:1] == ["dist"] or not GENERATED_FOLDERS.isdisjoint(folders)


def _is_build(folders: list[str], name: str, extension: str) -> bool:
    if extension in ("txt", "in") and ("requirements" in name or "constraints" in name or "requirements" in folders):
        return True
    # A template, such as package.spec.in, counts as the file that is made from it.
    made = name.removesuffix(".in")
    named = name in BUILD_NAMES or made in BUILD_NAMES or made == "dockerfile" or name.startswith(BUILD_STARTS)
    return named or made.endswith(".gradle.kts") or suffix(made) in BUILD_SUFFIXES


def _in_docs(folders: list[str], extension: str) -> bool:
    """Tell whether a file is in a folder of documentation. Below the top, `docs` may be a package of the program."""
    if not folders:
        return False
    if folders[0] in DOCS_FOLDERS:
        return extension not in SITE_PROGRAM_SUFFIXES or SITE_PROGRAM_FOLDERS.isdisjoint(folders)
    if folders[-1] in FRAGMENT_FOLDERS and extension in FRAGMENT_SUFFIXES:
        return True
    if folders[0] in SITE_FOLDERS and extension in SITE_DATA_SUFFIXES:
        return True
    return (extension in DOCS_ASSET_SUFFIXES or extension in DOCS_SUFFIXES) and not DOCS_FOLDERS.isdisjoint(folders)
