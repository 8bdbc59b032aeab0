"""The static site. It opens from disk, so its data are scripts that the viewer loads one page of tasks at a time."""
