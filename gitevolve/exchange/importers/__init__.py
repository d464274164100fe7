"""One module for each source that `import` reads. exchange/formats.py lists them, and says how to add one."""
