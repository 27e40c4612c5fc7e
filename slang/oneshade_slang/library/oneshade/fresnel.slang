// Reflectance of a smooth facet for unpolarised light, at the cosine c of the angle of incidence.
import oneshade.math;

// Schlick 1994.
float3 F_Schlick(float3 f0, float c) { return f0 + (1 - f0) * pow5(1 - c); }

// Born and Wolf. `eta` is the transmitted index over the incident one.
float F_Dielectric(float eta, float c)
{
    let g2 = (eta - 1) * (eta + 1) + c * c;
    let g = sqrt(max(g2, 0));
    let s = (c - g) / (c + g);
    let p = (eta * eta * c - g) / (eta * eta * c + g);
    return g2 > 0 ? 0.5 * (s * s + p * p) : 1;
}

// Born and Wolf, for the complex index eta + ik.
float3 F_Conductor(float3 eta, float3 k, float c)
{
    let sine2 = 1 - c * c;
    let t = eta * eta - k * k - sine2;
    let p = sqrt(t * t + 4 * eta * eta * k * k);
    // In a good metal t is near -p, and p + t would lose its digits.
    let sum = select(t < 0, 4 * eta * eta * k * k / (p - t), p + t);
    let cross_term = sqrt(2 * sum) * c;
    let rs = (p + c * c - cross_term) / (p + c * c + cross_term);
    let common = p * c * c + sine2 * sine2;
    return saturate(0.5 * rs * (1 + (common - cross_term * sine2) / (common + cross_term * sine2)));
}

// Kutz et al. 2021: Schlick's curve, times `tint` at 82 degrees, where a real metal's dips.
float3 F_EdgeTinted(float3 f0, float3 tint, float c)
{
    let edge = 1.0 / 7;
    let dip = c * (1 - c) * pow5(1 - c) / (edge * (1 - edge) * pow5(1 - edge));
    return F_Schlick(f0, c) - dip * (1 - tint) * F_Schlick(f0, edge);
}

// The cosine-weighted mean of F_Dielectric, for an eta from 1 to 3, to 0.2% (d'Eon 2021).
float mean_dielectric_reflectance(float eta)
{
    return log((10893 * eta - 1438.2) / (1 + eta * (10212 - 774.4 * eta)));
}

// Snell's law: the cosine beyond a facet. It is 0 where reflection is total.
float refracted_cosine(float eta, float c) { return sqrt(saturate(1 - (1 - c * c) / (eta * eta))); }

// A ratio of indices or its inverse: whichever reflects as much head-on, but never totally.
float at_least_one(float ratio) { return max(ratio, 1 / max(ratio, 1e-3)); }

// The head-on reflectance of a dielectric in air.
float f0_of(float ior) { return square((ior - 1) / (ior + 1)); }

// The inverse, kept finite for a perfect mirror.
float3 ior_of(float3 f0)
{
    let root = min(sqrt(f0), 0.999999);
    return (1 + root) / (1 - root);
}
