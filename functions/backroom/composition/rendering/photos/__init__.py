"""Every picture passes through here before an engine sees it: verified, upright, in sRGB, cropped and scaled."""
