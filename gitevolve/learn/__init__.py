"""Learning from commits, as a pipeline. Each step takes the repository or the index, and returns what it found.

1. Find the new commits: `new_commits`, with `queue`, `tips` and `filtered`.
2. Read them: `commit_reader`.
3. Classify each on its own: `analysed`.
4. Relate it to history: `relations`, `causes`, `links` and `rewrites`.
5. Distil its lesson: `commit_lessons` and `distil`.
6. Write: `pipeline` for a set of commits, and `visit` for all that the branches did. `catch_up` starts a visit.

`rewording` distils stored commits again.
`verdicts`, `lesson_writing` and `distil.model_wording` write what no commit shows.
"""
