"""Why some lines are there: following them back through history, to the fixes and reverts that shaped them."""
