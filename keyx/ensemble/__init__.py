"""The feature and ensemble scorer of Aquino and Lanzarini (2015), extended."""
