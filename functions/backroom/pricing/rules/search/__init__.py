"""Finds the best legal combination of coupons: the lowest price, then the fewest coupons, then the lowest ids.

Taking the best coupon of each layer is nearly always right, and greedy.py can tell when that is certain. Otherwise
exact.py searches by dynamic programming. choices.py prepares the coupons for both.

A coupon's rank is its index in the order of ids. The remainder is the price that is left after coupons. The floor is
the lowest remainder allowed: the deposit, or zero.
"""
