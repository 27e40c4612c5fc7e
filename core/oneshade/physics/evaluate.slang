import oneshade.specimen;

// The BRDF alone, as fast as it goes.
float3 evaluate(Specimen specimen, float3 v, float3 l)
{
    let value = specimen.first().seen_from(v).scattered(as_direction(l));
    return v.z > 0 && l.z > 0 ? value : float3(0);
}
