import oneshade.specimen;

// The BRDF times the cosine of l.
float3 evaluate(Specimen specimen, float3 v, float3 l)
{
    let value = specimen.first().seen_from(v).scattered(as_direction(l));
    return v.z > 0 && l.z > 0 ? value : float3(0);
}

// The same with either direction on either side. From below, the surface is seen as pipelines see a back face.
float3 evaluate_either_side(Specimen specimen, float3 v, float3 l)
{
    let turn = select(bool3(v.z < 0), float3(-1, 1, -1), float3(1));
    let value = specimen.first().seen_from(turn * v, v.z < 0).scattered(as_direction(turn * l));
    return v.z != 0 && l.z != 0 ? value : float3(0);
}

// What a stylised mode makes of one light from l, in the open or in shadow, and with light from around or none.
float3 finished(Specimen specimen, float3 v, float3 l, float open)
{
    let point = specimen.seen_from(v, false);
    let camera = Frame.around(unit(v), world_up_tangent(unit(v)));
    return point.finish(point.lit(as_direction(l), 1, open), open * point.surface.base_color, camera);
}
