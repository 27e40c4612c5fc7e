public float3 pigment() { return float3(0.8, 0, 0.8); }
