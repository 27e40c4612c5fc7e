// A normal map's mips keep how far the normals that they average differ, as Toksvig 2005 does, in their length.
// Its square falls with the deviation and not with the variance, which ten bits could not resolve on a glossy surface.

float3 shortened(float3 direction, float deviation) { return direction * sqrt(1 - min(deviation, 0.9)); }

float deviation_of(float3 stored) { return max(1 - dot(stored, stored), 0); }
