"""Tests of the image and of everything in deploy/."""
