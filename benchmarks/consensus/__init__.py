"""How well and how fast the local judge finds themes. See docs/consensus.md."""
