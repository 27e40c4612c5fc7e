// How much of a light goes straight through one wall of a mesh. The camera is the light's.
import oneshade;
import oneshade.scene.fragment;
import oneshade_raster.refraction;

static const float LEAST_SHARE = 0.02;  // What passes less in every channel is drawn in the depth map.

float3 straight_share(Fragment here, Described<Shader> described, TangentSpace axes)
{
    if (!TRANSMITS)
        return float3(0);
    let body = Body.behind(here, described.interior(), select(DOUBLE_SIDED && !here.front, -1.0, 1.0) * axes.normal);
    let point = shade(described, axes, here.to_eye());
    let share = point.bsdf.lobes().transmission;
    // A solid has two walls, and each takes half of the way.
    return SOLID ? share * body.medium.transmittance(body.passage(point.frame.normal, 0).length / 2) : share;
}
