"""The engine `native`: Leafer's scenes drawn by Skia, in this process. `subset` says which."""
