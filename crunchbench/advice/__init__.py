"""Advice as typed data, which the terminal words as a command and a page as a link."""

from .actions import Action
from .text import Advice, Text, advice_in, advise, without

__all__ = ["Action", "Advice", "Text", "advice_in", "advise", "without"]
