"""Proofs that no continuous flight can pass the verifier. Nothing here searches for a flight."""

from uav_nl2stl.certificates.proof import Certificate, CertificateKind, certify, least_time_s

__all__ = ["Certificate", "CertificateKind", "certify", "least_time_s"]
