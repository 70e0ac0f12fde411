"""The figures. Of these modules, only `style`, `scale` and `learned` load without matplotlib."""
