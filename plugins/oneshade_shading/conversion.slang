import oneshade.specimen;

// What a material says of its surface, as the parameters of `pbr` and of `blinn_phong`.
struct Equivalents
{
    float roughness;
    float specular;
    float3 specular_color;

    float shininess;
    float3 highlight;
    float3 body_share;  // Blinn-Phong dims its body by the highlight. This makes up for what a metal's takes.
};

Equivalents equivalents(Specimen specimen)
{
    let s = specimen.described().surface;
    let highlight = blended_f0(s);
    let body = (1 - s.metallic) * (1 - dielectric_f0(s) * s.specular);
    let body_share = saturate(body / max(1 - highlight, 1e-6));
    return { s.roughness, s.specular, s.specular_color, roughness_to_shininess(s.roughness), highlight, body_share };
}
