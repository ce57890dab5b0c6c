"""The methods that draw floorplans. As a package, this is not listed among the roof methods."""
