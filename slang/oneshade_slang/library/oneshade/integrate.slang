// The terms that an albedo table is integrated from.
import oneshade;
__exported import oneshade.albedo;

// Fills the terms' fields from their numbers. Python declares one for each table.
interface IFacets
{
    associatedtype D : IDistribution;
    associatedtype G : IMasking;

    static Microfacets<D, G> load<R : IRows>(R inputs);
};
