// The sphere as a square from 0 to 1, with +y in the middle. The direction may have any length.
float2 octahedral_uv(float3 d)
{
    let p = d.xz * (0.5 / max(abs(d.x) + abs(d.y) + abs(d.z), 1e-20));
    return 0.5 + (d.y < 0 ? select(p < 0, abs(p.yx) - 0.5, 0.5 - abs(p.yx)) : p);
}

float3 octahedral_direction(float2 uv)
{
    let p = 2 * uv - 1;
    let y = 1 - abs(p.x) - abs(p.y);
    let across = y < 0 ? select(p < 0, abs(p.yx) - 1, 1 - abs(p.yx)) : p;
    return normalize(float3(across.x, y, across.y));
}
