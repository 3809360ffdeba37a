"""Two versions of a sheet: how one lies on the other, and where their ink differs."""
