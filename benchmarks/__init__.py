"""Times this package beside its peers. Run `make bench`."""
