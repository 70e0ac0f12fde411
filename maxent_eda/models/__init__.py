"""This folder holds distributions over strings, linkage trees and surrogates, but no search logic."""
