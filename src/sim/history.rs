//! Rewinding: snapshots of the world, and replaying from the nearest.
