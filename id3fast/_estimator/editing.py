"""The methods that question a fitted tree, or change it."""

from .fitted import Fitted


class Editing(Fitted):
    pass
