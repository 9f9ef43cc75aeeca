#pragma once

/// Elementary functions made of IEEE adds, multiplies and divides alone. libm's give different
/// last bits on different CPUs, so nothing that shapes a trajectory may call it.
namespace faultline::portable {

double log(double x);
double log1p(double x);
double exp(double x);
double expm1(double x);

/// Requires x >= 0 and y > 0.
double pow(double x, double y);

/// Requires x > 0.
double log_gamma(double x);

}  // namespace faultline::portable
