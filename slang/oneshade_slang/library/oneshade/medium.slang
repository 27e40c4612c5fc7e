import oneshade.surface;

// What fills a solid. It is clear: it bends and absorbs light, but does not scatter it.
struct Medium
{
    float thickness = 0;  // In the mesh's own units, for pipelines that cannot measure it. 0 if there is no solid.
    float ior = 1;
    float3 absorption = float3(0);  // Per metre.
    float dispersion = 0;  // 20 over the Abbe number.

    static Medium of(Surface s) { return { s.thickness, s.ior, s.absorption, s.dispersion }; }

    bool is_solid() { return thickness > 0; }

    // Beer's law.
    float3 transmittance(float distance) { return exp(-min(absorption * distance, 80)); }

    // `band` is a place in the spectrum: -1 for red, 0 for green and 1 for blue, as in KHR_materials_dispersion.
    float ior_at(float band) { return max(ior + (ior - 1) * dispersion * band / 40, 0.01); }
};

// Per metre, of a medium that turns white light to `color` over `distance`.
float3 absorption_of(float3 color, float distance) { return -log(max(color, 1e-30)) / max(distance, 1e-6); }

// A picture's backdrop is not part of the scene. It shows through glass that bends the view by less than
// 5 degrees, and the environment shows through glass that bends it by over 25.
float backdrop_share(float3 before, float3 after) { return smoothstep(0.906, 0.996, dot(before, after)); }
