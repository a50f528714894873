"""How good the forecasts are, and what past results show."""
