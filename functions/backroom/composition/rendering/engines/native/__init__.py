"""The engine `native`, which draws Leafer's scenes with Skia in this process. `subset` lists what it supports."""
