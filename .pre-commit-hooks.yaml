# pre-commit hides the output of a hook that passes, unless it is verbose.
- id: gitevolve-post-commit
  name: gitevolve (remember the commit)
  description: Classify and remember each commit, and at the first one the history before it. It gives no warnings.
  entry: git-evolve hook --unless-native post-commit
  language: python
  stages: [post-commit]
  always_run: true
  pass_filenames: false
  verbose: true
  minimum_pre_commit_version: 3.2.0

- id: gitevolve-post-merge
  name: gitevolve (remember merged commits)
  description: Remember the commits that a merge or pull brings in.
  entry: git-evolve hook --unless-native post-merge
  language: python
  stages: [post-merge]
  always_run: true
  pass_filenames: false
  minimum_pre_commit_version: 3.2.0

- id: gitevolve-prepare-commit-msg
  name: gitevolve (warn before a repeat)
  description: Warn when the staged change undoes a fix, repeats a failure or breaks a rule.
  entry: git-evolve hook --unless-native prepare-commit-msg
  language: python
  stages: [prepare-commit-msg]
  always_run: true
  verbose: true
  minimum_pre_commit_version: 3.2.0

- id: gitevolve-check
  name: gitevolve (refuse a repeat)
  description: Refuse a commit that has a warning with no Evolve-Ack trailer.
  entry: git-evolve hook check
  language: python
  stages: [commit-msg]
  always_run: true
  minimum_pre_commit_version: 3.2.0
