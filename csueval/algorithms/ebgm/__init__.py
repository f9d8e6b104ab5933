"""Elastic bunch graph matching, after Wiskott et al. (1997) and CSU's version of it."""
