"""The dashboard's figures and the tables behind them, from a stored report."""
