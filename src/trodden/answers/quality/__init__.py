"""Answer quality, after Pelleg et al., "When the Crowd is Not Enough" (CSCW 2016).

`signals` measures each answer, `inputs` reads its words and meaning, `scorer` turns both into a
probability, `training` fits the scorer, and `ranking` orders a thread for display.
"""
