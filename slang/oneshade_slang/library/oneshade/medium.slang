import oneshade.math;
import oneshade.surface;

// True in a pipeline that follows light as it scatters inside a solid. In others, a model reflects that light itself.
extern static const bool FOLLOWS_SCATTERING = false;

// What fills a solid. It bends, absorbs and scatters light.
struct Medium
{
    float thickness = 0;  // In the mesh's own units, for pipelines that cannot measure it. 0 if there is no solid.
    float ior = 1;
    float3 absorption = float3(0);  // Per metre.
    float dispersion = 0;  // 20 over the Abbe number.
    float3 scattering = float3(0);  // Per metre.
    float anisotropy = 0;  // The mean cosine of the angle that light is scattered by.

    static Medium of(Surface s)
    {
        return { s.thickness, s.ior, s.absorption, s.dispersion, s.scattering, s.scattering_anisotropy };
    }

    bool is_solid() { return thickness > 0; }

    float3 extinction() { return FOLLOWS_SCATTERING ? absorption + scattering : absorption; }

    // Beer's law.
    float3 transmittance(float distance) { return exp(-min(extinction() * distance, 80)); }

    // Henyey and Greenstein 1941: the density, per steradian, of light that is turned by an angle with this cosine.
    float phase(float cosine)
    {
        let spread = 1 + square(anisotropy) - 2 * anisotropy * cosine;
        return (1 - square(anisotropy)) / (4 * PI * spread * sqrt(spread));
    }

    // A direction with that density, for light that was going `along`.
    float3 sample_phase(float3 along, float2 u)
    {
        // The inverse of the distribution, in a form that does not divide by the anisotropy.
        let g = anisotropy;
        let x = 2 * u.x - 1;
        let cosine = (x + g) / (1 + g * x) + 0.5 * g * (1 - g * g) * (1 - x * x) / square(1 + g * x);
        return Frame.around(along, world_up_tangent(along)).to_world(direction_at(cosine, u.y));
    }

    // `band` is a place in the spectrum: -1 for red, 0 for green and 1 for blue, as in KHR_materials_dispersion.
    float ior_at(float band) { return max(ior + (ior - 1) * dispersion * band / 40, 0.01); }
};

// Per metre, of a medium that turns white light to `color` over `distance`.
float3 absorption_of(float3 color, float distance) { return -log(max(color, 1e-30)) / max(distance, 1e-6); }

// The particles of two media in one.
Medium mixed(Medium a, Medium b, float share)
{
    var result = a;
    if (share > 0)
    {
        result.absorption = lerp(a.absorption, b.absorption, share);
        result.scattering = lerp(a.scattering, b.scattering, share);
        let of_b = share * dot(b.scattering, 1) / max(dot(result.scattering, 1), 1e-20);
        result.anisotropy = lerp(a.anisotropy, b.anisotropy, of_b);
    }
    return result;
}

// Van de Hulst 1980: the colour of a deep medium in diffuse light, whose particles each keep `albedo` of it.
float3 deep_color_of(float3 albedo, float anisotropy)
{
    let s = sqrt(saturate((1 - albedo) / (1 - albedo * anisotropy)));
    return (1 - s) * (1 - 0.139 * s) / (1 + 1.17 * s);
}

// The inverse.
float3 particle_albedo_of(float3 color, float anisotropy)
{
    let b = 1.139 + 1.17 * color;
    let s = 2 * (1 - color) / (b + sqrt(b * b - 4 * 0.139 * (1 - color)));
    return (1 - s * s) / (1 - anisotropy * s * s);
}
