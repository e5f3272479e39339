"""Samplers and searches, which unlike the ERM solvers have no certificate of optimality."""
