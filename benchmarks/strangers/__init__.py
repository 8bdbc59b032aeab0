"""Missions as strangers type them, on two real cities and a generated one, with their gold meanings."""
