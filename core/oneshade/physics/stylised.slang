// What a stylised mode makes of one light from l, in the open or in shadow, and with light from around or none.
import oneshade.specimen;

float3 finished(Specimen specimen, float3 v, float3 l, float open)
{
    let point = specimen.seen_from(v, false);
    let camera = Frame.around(unit(v), world_up_tangent(unit(v)));
    return point.finish(point.lit(as_direction(l), 1, open), open * point.surface.base_color, camera);
}
