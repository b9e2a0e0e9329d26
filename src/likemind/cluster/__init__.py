"""The same work on a Dask cluster: batch lists, count-based fits, tuning trials and evaluation folds."""
