//! The scorer: findings, suggestions, marks and tallies. It does no I/O.
