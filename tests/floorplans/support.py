from roofbench.floorplans.procedural import procedural_plans

PLANS = procedural_plans()
