"""Today's code plays the story that each release played, and must keep all of that release's names and hashes."""

from pathlib import Path

from release import promises
from release.story import ENVIRONMENT, Story

HOOKS_FILE = Path(__file__).parents[2] / ".pre-commit-hooks.yaml"


def test_the_interface_only_grows_and_stored_hashes_never_change(release, run, tmp_path, monkeypatch):
    for name, value in ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    story = Story(tmp_path, run)
    story.play()

    lost_names = release.lines("interface.txt") - promises.interface(story, HOOKS_FILE)
    lost_hashes = release.lines("hashes.txt") - promises.stored_hashes(story)

    assert not lost_names | lost_hashes, "\n".join(["No longer there:", *sorted(lost_names), *sorted(lost_hashes)])
