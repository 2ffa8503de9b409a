"""Events, stored with the change that causes them and published afterwards."""
