"""Suggest the name that was meant."""

from fg_rules.spelling import did_you_mean

__all__ = ["did_you_mean"]
