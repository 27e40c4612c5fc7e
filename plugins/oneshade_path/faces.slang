// Where on a light with a size a path looks. No ray runs into such a light, so its highlights are found here too.
import oneshade;
import oneshade_path.lights;

// With which `Incident.sampled` gives the place that lies `toward` from the point, per steradian.
float density_on(LightFace face, float3 toward) { return 1 / max(face.area() * face.solid_angle(toward), 1e-30); }

// The light from one place on a light, scaled to stand for all of it. A place on its face and a direction from the BSDF
// are weighed by the power heuristic. One of them is kept, by how much it reflects, so that one shadow ray is enough.
Incident pick_place(Incident light, Scatterer scatterer, float2 place, float3 choices)
{
    if (!light.has_face())
        return light;
    let face = light.face;

    var on_face = light.sampled(place);
    let scattered = scatterer.eval(on_face.direction);
    on_face.irradiance *= share_of(density_on(face, on_face.direction * (on_face.distance / light.distance)), scattered.density);

    let drawn = scatterer.sample(float4(place, choices.xy));
    let reach = face.reach_along(drawn.direction);
    let meets = and(reach > 0, drawn.density > 0);
    let share = select(meets, share_of(drawn.density, density_on(face, reach * drawn.direction)) / face.span, 0.0);

    let weights = max(float2(max3(on_face.irradiance * scattered.value), share * max3(light.irradiance * drawn.weight)), 0);
    let odds = select(weights.y > 0, weights.y / (weights.x + weights.y), 0.0);
    let by_bsdf = choices.z < odds;
    return {
        select(bool3(by_bsdf), unit(drawn.direction), on_face.direction),
        select(bool3(by_bsdf), light.irradiance * (share / (drawn.density * odds)), on_face.irradiance / (1 - odds)),
        select(by_bsdf, light.distance * reach, on_face.distance),
    };
}
