// A clear film over every surface of a scene, with the library's formula for its reflectance.
import oneshade.iridescence;

struct ThinFilm : IFresnel
{
    [Param(400, 0, 1000)] [Mapped("g")] float thickness;  // In nanometres.
    [Param(1.33, 1, 2.5)] float film_ior;

    float3 eval(Surface s, float3 f0, float c) { return F_ThinFilm(f0, film_ior, thickness, c); }
};
