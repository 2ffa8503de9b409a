"""What a read shows of a timeline: the price, its steps, and why coupons were not used."""
