// A normal map's mips keep how far the normals that they average differ, as Toksvig 2005 does, in their length.
// It falls with the deviation and not with its square, which ten bits could not resolve on a glossy surface.

float3 shortened(float3 direction, float deviation) { return direction * (1 - 0.5 * saturate(deviation)); }

float deviation_of(float3 stored) { return saturate(2 - 2 * length(stored)); }
