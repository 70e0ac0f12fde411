"""The figures. Importing `style`, `lettering`, `scale` or `learned` must not load matplotlib."""
