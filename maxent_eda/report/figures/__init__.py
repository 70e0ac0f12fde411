"""The figures. Of these modules, `style`, `scale` and `learned` import matplotlib only when they draw."""
